import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import type { Environment } from "../../host/environment.js";
import { SECRET_PATHS, TEMPLATE_PATHS } from "../../host/secret-names.js";
import { readTreeFile, statusOf } from "./disk.js";
import { textOf } from "./text.js";
import type { Tree, TreeFile } from "./tree.js";

/** Stands where a secret was. */
export const WITHHELD = "[secret withheld]";

const SECRET_FILE = new RegExp(SECRET_PATHS, "i");

export const REGISTRY_SETTINGS = /(^|\/)\.(npm|yarn)rc(\.yml)?$/;

const TEMPLATE = new RegExp(TEMPLATE_PATHS, "i");
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\n)+[\w+/:, -]{20}/;
const SECRET_NAME =
  /(?<!(primary|foreign|sort|partition|cache|public)[._-]?)key|token|secret|passw|pass(phrase)?(?![a-z])|pwd|credential|auth(?!or)|dsn/i;
const SETTING = /([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))/g;
const LARGEST_IGNORED_FILE = 2 ** 20;

/** API keys and tokens that are known by their prefix. */
const TOKEN =
  /\b(sk-(ant-|proj-)?[\w-]{32,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abpr]-[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})/g;

export function isSecret(path: string, file?: TreeFile): boolean {
  return (SECRET_FILE.test(path) && !TEMPLATE.test(path)) || PRIVATE_KEY.test(textOf(file) ?? "");
}

/**
 * A tree that may be stored and sent. Of a package manager's settings only the logins go, since without the rest it
 * would ask the public registry for private packages.
 */
export function withoutSecretFiles(tree: Tree, isKept: (path: string) => boolean = () => false): Tree {
  const kept = [...tree].flatMap(([path, file]): [string, TreeFile][] => {
    if (isKept(path) || !isSecret(path, file)) return [[path, file]];
    if (!REGISTRY_SETTINGS.test(path)) return [];

    const lines = (textOf(file) ?? "").split("\n").filter((line) => /^\s*[\w@"'/.:-]+\s*([=: ]|$)/.test(line));
    const open = lines.filter((line) => !SECRET_NAME.test(line.replace(/^\s*["']?@[^:]*|[=:]\s*["']?https?:.*/g, "")));
    const text = open.map((line) => `${line.replace(/:\/\/[^\s/]*@/, "://").replace(/\s[#;].*/, "")}\n`).join("");

    return [[path, { kind: "file", bytes: Buffer.from(text) }]];
  });

  return new Map(kept);
}

/** The secret files in these folders of the real tree. They are usually ignored, and their values may still turn up. */
export function ignoredSecrets(root: string, folders: readonly string[]): Tree {
  const found = new Map<string, TreeFile>();

  for (const folder of folders) {
    try {
      for (const path of readdirSync(join(root, folder)).map((name) => posix.join(folder, name))) {
        const status = isSecret(path) ? statusOf(join(root, path)) : undefined;
        const file = status && status.size <= LARGEST_IGNORED_FILE && readTreeFile(join(root, path), status);

        if (file) found.set(path, file);
      }
    } catch {
      // What we cannot read, no check can print.
    }
  }

  return found;
}

/** Takes the secrets of a tree and an environment out of a text, since a test may print what it has read. */
export function withholding(tree: Tree, env: Environment): (text: string) => string {
  const inFiles = [...tree]
    .filter(([path, file]) => isSecret(path, file))
    .flatMap(([path, file]) => secretsIn(textOf(file), isSecret(path)));
  const inVariables = Object.entries(env).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) && !isPath(name, value) && isHardToGuess(value) ? [value] : [],
  );
  const secrets = [...new Set([...inFiles, ...inVariables])].toSorted((a, b) => b.length - a.length);

  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, WITHHELD), text).replace(TOKEN, WITHHELD);
}

/** Such a variable says where something is, as SSH_AUTH_SOCK does, and is no secret itself. */
function isPath(name: string, value: string): boolean {
  return /^[/~]/.test(value) || /^(OLD)?PWD$/.test(name);
}

/** A secret file also has settings like `HOST=localhost`, whose values must stay readable elsewhere. */
function secretsIn(text = "", isSecretByName: boolean): string[] {
  const settings = [...text.matchAll(SETTING)].filter(([, name = ""]) => SECRET_NAME.test(name));

  // A weak value may be an ordinary word, so it is withheld only together with its name.
  const named = settings.map(([whole, , doubled, single, bare]) => {
    const value = doubled ?? single ?? bare ?? "";
    return isHardToGuess(value) ? value : value && whole;
  });

  const passwords = Array.from(text.matchAll(/:\/\/[^\s:/@]*:([^\s@]+)@/g), ([, password = ""]) => password);
  const random = (text.match(/[\w+/-]{20,}/g) ?? []).filter((word) => /\d/.test(word) && /[a-z]/i.test(word));

  // As in .netrc, as the last field in .pgpass, or as all that a file holds.
  const unnamed = text.matchAll(/\bpassword[ \t]+([^\s=:]\S*)|^(?:[^\s=]*:)?([^\s=:#[{-][^\s=:]*)\r?$/gm);
  const bare = Array.from(isSecretByName ? unnamed : [], ([, afterWord, alone]) => afterWord ?? alone ?? "");

  return [...named, ...passwords, ...random, ...bare].filter(isHardToGuess).slice(0, 1000);
}

function isHardToGuess(value: string): boolean {
  return value.length >= 6 && !/^([a-z]{1,12}|\d{1,8})$/.test(value);
}
