import type { Node, Parser } from "../dist/index.js";
import { byId, whileTyping } from "./dom.js";

const [ROW, LETTER, GAP] = [38, 9, 18];

function shape(tag: string, attributes: Record<string, string | number>, text = ""): Element {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.textContent = text;
  return made;
}

/** Words stand in a row at the bottom, and each constituent is centred over its words. */
function draw(nodes: Node[], description: string): void {
  const [middles, depths] = [[] as number[], [] as number[]];
  let width = 0;
  for (const node of nodes) {
    depths.push(node.parent < 0 ? 0 : depths[node.parent] + 1);
    if (!node.isWord) continue;
    const room = LETTER * Math.max(node.label.length, nodes[node.parent]?.label.length ?? 0) + GAP;
    middles[node.start] = (width += room) - room / 2;
  }
  const deepest = Math.max(0, ...depths);
  const x = (index: number): number => (middles[nodes[index].start] + middles[nodes[index].end - 1]) / 2;
  const y = (index: number): number => 16 + ROW * (nodes[index].isWord ? deepest : depths[index]);
  const shapes = nodes.flatMap(({ label, parent, isWord, isUnknown }, index) => [
    shape("text", { x: x(index), y: y(index), class: isUnknown ? "word unknown" : isWord ? "word" : "" }, label),
    ...(parent < 0 ? [] : [shape("line", { x1: x(parent), y1: y(parent) + 5, x2: x(index), y2: y(index) - 14 })]),
  ]);
  byId("tree").replaceWith(
    shape("svg", {
      id: "tree",
      role: "img",
      "aria-label": description,
      viewBox: `0 0 ${width} ${26 + ROW * deepest}`,
      width,
      height: 26 + ROW * deepest,
    }),
  );
  byId("tree").append(...shapes);
}

export function startParsing(parser: Parser): void {
  whileTyping("parse", "sentence", (sentence) => {
    draw([], "");
    if (sentence.trim() === "") return "Type a sentence";
    const best = parser.parse(sentence);
    draw(best?.nodes ?? parser.pieces(sentence), best?.tree ?? "no parse");
    return best ? `Log probability ${best.score.toFixed(2)}` : "No parse: these are its largest pieces";
  });
}
