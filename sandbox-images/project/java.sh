#!/bin/sh
# Has Maven or Gradle fetch all that a project's tests need. Its arguments are the tool, and the goal to reach.
# Both fetch much of that only once there are tests to run. So the sources give way to one empty test, and nothing of
# the project's runs with the network, or can stop the build by not compiling.
set -e
kept=/opt/tillgreen-project
tool=$1 goal=$2

# Java reads neither the usual file of authorities nor the usual variables for a proxy.
java "$kept/Authorities.java" "$kept/authorities.pem" /tmp/authorities.p12
options="-Djavax.net.ssl.trustStore=/tmp/authorities.p12 -Djavax.net.ssl.trustStorePassword=public"

proxy=${https_proxy:-}
if [ -n "$proxy" ]; then
  address=$(echo "$proxy" | sed 's|^.*[/@]\([^/@][^/@]*\)/*$|\1|')
  options="$options -Dhttps.proxyHost=${address%:*} -Dhttps.proxyPort=${address##*:}"
  options="$options -Daether.connector.http.useSystemProperties=true"
fi
export JAVA_TOOL_OPTIONS="$options"

find /work -type d -path '*/src/test' ! -path '*/src/*/src/test' | while IFS= read -r tests; do
  mkdir -p "$tests/java"
  echo "$tests/java/EmptyTest.java"
done >/tmp/tests

find /work -type f \( -name '*.java' -o -name '*.kt' -o -name '*.groovy' -o -name '*.scala' \) \
  ! -path '*/buildSrc/*' ! -path '*/build-logic/*' ! -path '*/.mvn/*' -delete
while IFS= read -r path; do echo 'public class EmptyTest {}' >"$path"; done </tmp/tests

# Unless a project names a version of Surefire, Debian's Maven takes one that passes over JUnit 5's tests. Apache's does not.
core=/usr/share/maven/lib/maven-core-3.x.jar bindings=META-INF/plexus/components.xml
if [ "$tool" = mvn ] && [ -f $core ]; then
  (
    cd "$(mktemp -d)"
    jar xf $core $bindings
    sed -i 's/maven-surefire-plugin:2\.17:/maven-surefire-plugin:3.2.5:/' $bindings
    jar uf "$(readlink -f $core)" $bindings
  )
fi

# What is still missing afterwards stops the first check, with the tool's own words.
case "$tool" in
  *mvn*)
    "$tool" --batch-mode --no-transfer-progress --fail-never "$goal" -Dtest=EmptyTest -DfailIfNoTests=false \
      -Dsurefire.failIfNoSpecifiedTests=false -Dmaven.test.failure.ignore=true
    ;;
  *)
    "$tool" --version
    "$tool" --no-daemon --continue "$goal" || true

    mkdir -p /root/.gradle/init.d
    echo 'startParameter.offline = true' >/root/.gradle/init.d/offline.gradle
    rm -rf /root/.gradle/daemon
    ;;
esac

rm /tmp/authorities.p12 /tmp/tests
