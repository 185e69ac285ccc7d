// Both patterns ignore case, and must mean the same in JavaScript and to `grep -E`.

/** The paths of files that are likely to hold a secret. */
export const SECRET_PATHS = `(^|/)(${[
  String.raw`\.env(rc)?([._-][^/]*)?|[^/]*\.env(\.(local|dev|prod)\w*)?|\.flaskenv|\.dev\.vars|\.(npm|pypi|net|yarn)rc(\.yml)?|\.(git-credentials|htpasswd|pgpass)`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)[^/]*|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|password|ovpn)`,
  String.raw`[^/]*\.tf(vars|state)(\.(json|backup))?|\.docker/config\.json|\.?(auth|tokens?)\.json`,
  String.raw`([^/]*[._-])?\.?(secrets?|credentials?|service[._-]?account)([._-][^/]*)?\.(json|ya?ml|toml|ini|cfg|txt|properties)`,
  String.raw`\.?(secrets?|credentials|kubeconfig)|(\.ssh|\.aws|\.gnupg|\.kube|\.secrets)/.*|secrets/[^.]*(\.(json|ya?ml|txt))?`,
].join("|")})$`;

/** Of those, the ones that only show what such a file looks like. */
export const TEMPLATE_PATHS = String.raw`\.(example|sample|template|dist)$`;
