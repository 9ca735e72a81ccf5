export const byId = <T extends Element = HTMLElement>(id: string): T => document.querySelector<T>(`#${id}`)!;

/** Children that are strings stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (string | Node)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Runs `work`, and shows under the section what it returns, or why it failed. */
export async function report(section: string, work: () => string | Promise<string>): Promise<void> {
  const status = byId(section).querySelector(".status")!;
  try {
    status.textContent = await work();
    status.classList.remove("error");
  } catch (error) {
    status.textContent = error instanceof Error ? error.message : String(error);
    status.classList.add("error");
  }
}

/** Calls `update` now and at each change of a text field, and shows what it returns with the time that it took. */
export function whileTyping(section: string, field: string, update: (text: string) => string): void {
  const input = byId<HTMLInputElement>(field);
  const timed = (): string => {
    const started = performance.now();
    return `${update(input.value)} · ${(performance.now() - started).toFixed(1)} ms`;
  };
  input.addEventListener("input", () => void report(section, timed));
  void report(section, timed);
}
