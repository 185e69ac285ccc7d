# Publishes Redis for workers on other hosts. Whoever has its password can run code and spend money, and the traffic is
# not encrypted, so choose an address on a private network or a VPN. docs/deployment.md has the steps.
services:
  redis:
    ports: ["${REDIS_BIND:?Set it to an address and a port of this host, such as 10.0.0.5:6379}:6379"]
