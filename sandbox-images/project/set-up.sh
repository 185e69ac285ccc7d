#!/bin/sh
# Runs a project's set-up command on its tree while an image is built, and keeps the dependencies that it installed.
# Whatever else it made in the tree goes, since a build of the old code must not stand in for the new.
set -e
kept=/opt/tillgreen-project

cat /etc/ssl/certs/ca-certificates.crt >>"$kept/authorities.pem" 2>/dev/null || true
for name in SSL_CERT_FILE PIP_CERT REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO GIT_SSL_CAINFO CURL_CA_BUNDLE; do
  export "$name=$kept/authorities.pem"
done

unset GOPROXY CARGO_NET_OFFLINE
export CI=true HOME=/root DEBIAN_FRONTEND=noninteractive PIP_PREFER_BINARY=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# The pnpm that we install is the one that checks use, since they could not download another.
export npm_config_manage_package_manager_versions=false YARN_NODE_LINKER=node-modules YARN_IGNORE_PATH=1
export YARN_HTTPS_CA_FILE_PATH="$kept/authorities.pem"

# A toolchain that a step fetches is linked here.
mkdir -p "$kept/bin"
export PATH="$kept/bin:$PATH"

# The tree has no history from which to work out a version.
export SETUPTOOLS_SCM_PRETEND_VERSION=99 PDM_BUILD_SCM_VERSION=99 POETRY_DYNAMIC_VERSIONING_BYPASS=99

dependencies() {
  find . \( -name node_modules -o -name .venv -o -name venv -o -name vendor -o -name .tox -o -name .bundle \
    -o -name '*.egg-info' -o -name _version.py -o -name '*.so' \) -prune -print
}

mkdir -p /work /root
cd /work
dependencies >"$kept/before"

# The user and password in each URL of a registry or a proxy.
logins=$({
  printf '%s\n' "${PIP_INDEX_URL:-} ${PIP_EXTRA_INDEX_URL:-} ${npm_config_registry:-} ${http_proxy:-} ${https_proxy:-}"
  find . \( -name .npmrc -o -name '.yarnrc*' \) -type f -exec cat {} +
} | grep -o '://[^/ ]*@' | sort -u)

sh -ec "$1"

copies=$(find / -xdev -name direct_url.json -exec grep -l '"file:///work' {} + | xargs -r grep -L '"editable": *true' || true)
if [ -n "$copies" ]; then
  echo "It installed a copy of the project, which the tests would use in place of the fix. Use pip install -e."
  exit 1
fi

dependencies | grep -vxFf "$kept/before" >"$kept/paths" || true

while IFS= read -r path; do
  # A workspace's own package is a link into the tree, and must go on leading there.
  find "$path" -maxdepth 4 -type l | while IFS= read -r link; do
    target=$(readlink -f "$link" || true)
    case "$target" in
      */node_modules/* | "/work/${path#./}"/*) ;;
      /work | /work/*) ln -sfn "$target" "$link" ;;
    esac
  done
done <"$kept/paths"

while IFS= read -r path; do
  mkdir -p "$kept/work/${path%/*}"
  mv "$path" "$kept/work/$path"
done <"$kept/paths"

mkdir -p "$kept/work"
du -sk "$kept/work" | cut -f1 >"$kept/kibibytes"

cd /
rm -rf /work /root/.cache /root/.npm /root/.config /root/.local/state
chmod a+rx /root
for cache in /root/.m2 /root/.gradle /root/.cargo; do [ ! -d $cache ] || chmod -R a+rX $cache; done

# Some installers note where a package came from, with the registry's password.
set -f
for login in $logins; do
  pattern=$(printf '%s' "$login" | sed 's|[].[*^$/\\]|\\&|g')
  grep -rlIFZ -e "$login" "$kept" /root /tmp /usr/local | xargs -0r sed -i "s/$pattern/:\/\//g"
done
