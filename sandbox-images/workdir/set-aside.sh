#!/bin/sh
# Runs while a task's image is prepared. A check mounts a writable folder where the repository was, and fills it from a
# copy that this script makes:
#   files/      all that was in the folder, but for its history
#   own.tar.gz  what a worker reads of it:
#     files/      those that are the project's own, and not ignored
#     committed/  those that differ from the given commit, as they are in it
#     kibibytes   the room that a copy needs
set -e
workdir=$1 commit=$2 secrets=$3 templates=$4 kept=/opt/tillgreen-tree

[ -d "$workdir" ] || { echo "The image has no folder $workdir."; exit 1; }
for tool in tar gzip find grep cp du xargs; do
  command -v $tool >/dev/null || { echo "The image needs $tool on its PATH."; exit 1; }
done

cd "$workdir"
mkdir -p $kept/committed
printf '[safe]\ndirectory = *\n[core]\nfileMode = false\n' >$kept/.gitconfig
export HOME=$kept

if git ls-files -z --cached --others --exclude-standard >$kept/listed 2>/dev/null && [ -s $kept/listed ]; then
  if GIT_INDEX_FILE=$kept/index git read-tree "$commit" 2>/dev/null; then
    git diff --name-only --no-renames --diff-filter=MD -z "$commit" |
      GIT_INDEX_FILE=$kept/index git checkout-index --prefix=$kept/committed/ -z --stdin || true
  fi
else
  find . \( -name .git -o -name node_modules -o -name __pycache__ -o -name .venv \) -prune -o ! -type d -print0 >$kept/listed
fi

# A model's commands can read all of the copy. So a file with a secret's name stays only if anybody could read it already,
# and it is tracked, or belongs to tests or to an installed package, or may well be ordinary, as auth.json may.
isHarmless() {
  [ -n "$(find "$1" -perm -004)" ] || return 1
  case $1 in
    */node_modules/* | */site-packages/* | */vendor/*) return 0 ;;
    */test/* | */tests/* | */__tests__/* | */spec/* | */testdata/* | */fixtures/*) return 0 ;;
    */.* | *.env | *.tfstate | *.tfvars) ;;
    *) grep -q 'PRIVATE KEY' "$1" || return 0 ;;
  esac
  git --literal-pathspecs ls-files --error-unmatch -- "$1" >/dev/null 2>&1
}
find . -name .git -prune -o -type f -print | grep -aiE "$secrets" | grep -aviE "$templates" | while IFS= read -r path; do
  isHarmless "$path" || { echo "Leaving out $path, which may be a secret."; rm -f "$path"; }
done

# Later commits may hold the answer, so no history is left in or above the folder.
find . \( -name .git -o -name .hg -o -name .svn \) -prune -exec rm -rf {} +
above=$PWD
while [ -n "$above" ]; do
  above=${above%/*}
  rm -rf "$above/.git" "$above/.hg"
  chmod a+x "$above/"
done

cp -a . $kept/files
find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +

# A listed file may have been deleted.
cd $kept
du -sk files | cut -f1 >kibibytes
xargs -0 sh -c 'for path; do path=files/${path#./}; if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; fi; done' sh <listed >names
tar -c -T names committed kibibytes | gzip -1 >own.tar.gz
rm -rf index .gitconfig listed names committed kibibytes

# Toolchains are often installed in root's home, and a check is not root.
chmod -R a+rX $kept
[ ! -d /root ] || chmod a+rx /root
