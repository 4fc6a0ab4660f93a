"use strict";
const box = document.getElementById("word");
if (box) {
  const machine = JSON.parse(document.getElementById("machine").textContent);
  const numbers = new Map(machine.alphabet.map((name, s) => [name, s]));
  const known = (names) => names.every((name) => numbers.has(name));

  const unquote = (token) => {
    try { return token.startsWith('"') && !numbers.has(token) ? JSON.parse(token) : token; } catch { return token; }
  };
  const plain = (text) => {
    if (known([...text])) return [...text];
    return (text.match(/"(?:[^"\\]|\\.)*"(?=[\s,]|$)|[^\s,]+/gu) || []).map(unquote)
      .flatMap((token) => (numbers.has(token) || !known([...token]) ? [token] : [...token]));
  };
  // Findings are written with their repeats folded, as in 1 (01)^37 0.
  const read = (text) => known(plain(text)) ? plain(text) : plain(
    text.replace(/(?:\(((?:"(?:[^"\\]|\\.)*"|[^"()])+)\)|("(?:[^"\\]|\\.)*"|[^\s"()^]+))\^(\d{1,5})/gu, (_, many, one, count) => ` ${many ?? one} `.repeat(count)));

  const trace = () => {
    const out = document.getElementById("traced");
    for (const lit of document.querySelectorAll(".dfa .on")) lit.classList.remove("on", "last");
    const word = read(box.value);
    const stranger = word.find((name) => !numbers.has(name));
    if (word.length === 0 || stranger !== undefined) {
      out.textContent = word.length === 0 ? "" : `${stranger} is not one of the symbols.`;
      return;
    }
    const path = [0];
    for (const name of word) path.push(machine.next[path.at(-1)][numbers.get(name)]);
    const selectors = new Set(path.flatMap((q, i) => [`[data-state="${q}"]`, `[data-edge="${path[i - 1]}-${q}"]`]));
    for (const selector of selectors) document.querySelector(selector)?.classList.add("on");
    document.querySelector(`[data-state="${path.at(-1)}"]`)?.classList.add("last");
    const shown = path.slice(-24).map((q) => `s${q}`).join(" → ");
    out.textContent = `The rule says ${machine.classes[path.at(-1)]}: ${path.length > 24 ? "… " : ""}${shown}`;
  };
  box.addEventListener("input", trace);
  // A link can name a word: report.html#0110.
  if (location.hash.length > 1) {
    box.value = new URLSearchParams("w=" + location.hash.slice(1)).get("w");
    box.dispatchEvent(new Event("input"));
  }
}
