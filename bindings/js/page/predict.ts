import type { LanguageModel } from "../dist/index.js";
import { byId, element, whileTyping } from "./dom.js";

const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function startPredicting(lm: LanguageModel): void {
  const field = byId<HTMLInputElement>("typed");
  whileTyping("predict", "typed", (typed) => {
    const prefix = typed.match(/[^\s.,!?]*$/)![0];
    const before = typed.slice(0, typed.length - prefix.length);
    // The model learned from single sentences, with their punctuation set apart.
    const sentence = before.split(/[.!?]/).at(-1)!.replaceAll(",", " , ").trim();
    const [context, start] = sentence ? [capitalise(sentence), prefix] : ["", capitalise(prefix)];
    const buttons = lm.predict(context, start, 6).map(({ word, score }) => {
      const button = element("button", `${word} `, element("small", `${(100 * Math.exp(score)).toFixed(1)}%`));
      button.onclick = () => {
        field.value = `${/^[.,!?]$/.test(word) ? before.trimEnd() : before}${word} `;
        field.dispatchEvent(new Event("input"));
        field.focus();
      };
      return button;
    });
    byId("predictions").replaceChildren(...buttons);
    return buttons.length > 0 ? `From ${lm.vocabularySize} words` : "No known word starts like that";
  });
}
