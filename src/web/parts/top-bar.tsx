import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useSource } from "../data/source.js";
import { recall, store } from "../data/storage.js";
import { SHORTCUTS } from "../keys.js";
import { href } from "../route.js";
import { Dialog } from "./dialog.js";
import { Icon } from "./icon.js";

export function TopBar({ section }: { section: string | undefined }): VNode {
  const { file } = useSource();
  const [isHelping, setHelping] = useState(false);

  const forgetToken = (): void => {
    store("token", undefined);
    location.reload();
  };

  return (
    <header class="top-bar">
      <a class="brand" href={href([])}>
        <Icon name="tick" />
        tillgreen
      </a>
      <nav aria-label="Sections">
        {file ? (
          <span class="quiet">Report</span>
        ) : (
          <>
            <a href={href(["runs"])} data-key="r" aria-current={section !== "workers"}>
              Runs
            </a>
            <a href={href(["workers"])} data-key="w" aria-current={section === "workers"}>
              Workers
            </a>
          </>
        )}
      </nav>
      {!file && recall("token") !== undefined && (
        <button
          type="button"
          class="ghost"
          aria-label="Forget the token"
          title="Forget the token"
          onClick={forgetToken}
        >
          <Icon name="lock" />
        </button>
      )}
      <ThemeButton />
      <button type="button" class="ghost" aria-label="Keys" title="Keys" data-key="?" onClick={() => setHelping(true)}>
        <Icon name="question" />
      </button>
      {isHelping && (
        <Dialog title="Keys" onClose={() => setHelping(false)}>
          <dl class="shortcuts">
            {SHORTCUTS.map(([keys, meaning]) => (
              <div key={meaning}>
                <dt>
                  {keys.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </header>
  );
}

/** Choosing what the system prefers goes back to following it. */
function ThemeButton(): VNode {
  const [theme, setTheme] = useState(() => recall("theme"));

  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme ?? "";
  }, [theme]);

  const flip = (): void => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (theme ?? system) === "dark" ? "light" : "dark";
    const chosen = other === system ? undefined : other;
    store("theme", chosen);
    setTheme(chosen);
  };

  return (
    <button type="button" class="ghost" aria-label="Light or dark" title="Light or dark" data-key="t" onClick={flip}>
      <Icon name="contrast" />
    </button>
  );
}
