import type { Translator } from "../dist/index.js";
import { byId, element, whileTyping } from "./dom.js";

/** Shows text with each range coloured by its number, so that a phrase and its translation match. */
function paint(id: string, text: string, ranges: [start: number, end: number][]): void {
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const [number, [start, end]] of [...ranges.entries()].sort((a, b) => a[1][0] - b[1][0])) {
    if (start < done || start === end) continue;
    const span = element("span", text.slice(start, end));
    span.dataset.phrase = String(number);
    span.style.setProperty("--hue", String((number * 137) % 360));
    parts.append(text.slice(done, start), span);
    done = end;
  }
  byId(id).replaceChildren(parts, text.slice(done));
}

export function startTranslating(translator: Translator): void {
  whileTyping("translate", "source", (source) => {
    const { text, phrases } = translator.nbest(source)[0] ?? { text: "", phrases: [] };
    paint(
      "source-phrases",
      source,
      phrases.map((phrase) => [phrase.sourceStart, phrase.sourceEnd]),
    );
    paint(
      "target-phrases",
      text,
      phrases.map((phrase) => [phrase.targetStart, phrase.targetEnd]),
    );
    return `${phrases.length} phrases, of which ${phrases.filter((phrase) => phrase.copied).length} copied`;
  });
  byId("translate").addEventListener("pointerover", (event) => {
    const pointed = (event.target as HTMLElement).dataset.phrase;
    for (const span of document.querySelectorAll<HTMLElement>(".phrases span"))
      span.classList.toggle("pointed", span.dataset.phrase === pointed);
  });
}
