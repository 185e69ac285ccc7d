import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Asked } from "../data/use-view.js";
import { href } from "../route.js";
import { Icon } from "./icon.js";
import { Name } from "./name.js";
import { TokenForm } from "./token-form.js";

export interface WithChildren {
  children?: ComponentChildren;
}

/** Shows a view once it has come, or why it has not. One that has come stays in sight through an outage. */
export function Await<View>({ asked, children }: { asked: Asked<View>; children: (view: View) => VNode }): VNode {
  const { view, trouble } = asked;

  if (trouble?.code === "unauthorized") return <TokenForm />;
  if (trouble?.code === "not_found") return <NotFound />;
  if (view === undefined) {
    return trouble ? <DeadEnd title="This cannot be shown" why={trouble.message} /> : <p class="loading">Loading…</p>;
  }

  return (
    <>
      <div role="status" class="outage">
        {trouble && <Notice tone="bad">{trouble.message} This is what it last said.</Notice>}
      </div>
      {children(view)}
    </>
  );
}

interface HeadingProps extends WithChildren {
  title: string;
  /** The pages above this one, from the top. */
  above?: [label: string, href: string][];
  badge?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Heading({ title, above = [], badge, actions, children }: HeadingProps): VNode {
  useEffect(() => {
    document.title = `${title} · tillgreen`;
  }, [title]);

  return (
    <div class="heading">
      <div>
        {above.length > 0 && (
          <nav class="crumbs" aria-label="Breadcrumb">
            {above.map(([label, target], at) => (
              <a key={target} href={target} data-key={at === above.length - 1 ? "u" : undefined}>
                {label}
              </a>
            ))}
          </nav>
        )}
        <div class="title">
          <h1>
            <Name text={title} />
          </h1>
          {badge}
        </div>
        {children && <div class="byline">{children}</div>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </div>
  );
}

interface CardProps extends WithChildren {
  title: string;
  note?: string;
  tools?: ComponentChildren;
}

export function Card({ title, note, tools, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span class="quiet">{note}</span>}
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Tile({ label, value, children }: WithChildren & { label: string; value: string }): VNode {
  return (
    <div class="card tile" role="group" aria-label={label}>
      <span class="label">{label}</span>
      <strong>{value}</strong>
      <span class="quiet">{children}</span>
    </div>
  );
}

export function Notice({ tone = "warn", children }: WithChildren & { tone?: "warn" | "bad" }): VNode {
  return (
    <p class={`notice ${tone}`}>
      <Icon name="alert" />
      <span>{children}</span>
    </p>
  );
}

export function Empty({ title, children }: WithChildren & { title: string }): VNode {
  return (
    <div class="empty">
      <Icon name="tray" />
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

export function NotFound(): VNode {
  return (
    <DeadEnd title="There is nothing at this address" why="The run may have been deleted, or be in another folder." />
  );
}

function DeadEnd({ title, why }: { title: string; why: string }): VNode {
  return (
    <>
      <Heading title={title} />
      <div class="card">
        <p class="empty">
          {why} <a href={href([])}>Go to the start</a>
        </p>
      </div>
    </>
  );
}
