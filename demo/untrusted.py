"""Shows what a program finds in the sandbox. Run it with: tillgreen exec demo/untrusted.py"""

import os
import socket

print("User:", "root" if os.getuid() == 0 else "not root")
print("System files:", "read-only" if os.statvfs("/").f_flag & os.ST_RDONLY else "writable")
print("Network:", ", ".join(name for _, name in socket.if_nameindex()))
