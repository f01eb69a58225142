// Tells the console the reader's zone, for the chart's days, and puts names to language codes.

const minutes = -new Date().getTimezoneOffset();
const [hours, rest] = [Math.trunc(Math.abs(minutes) / 60), String(Math.abs(minutes) % 60).padStart(2, "0")];
document.cookie = `mole_utc_offset=${minutes < 0 ? "-" : ""}${hours}:${rest}; path=/; max-age=31536000; samesite=lax`;

const languages = new Intl.DisplayNames("en", { type: "language" });
for (const code of document.querySelectorAll("[data-language]")) {
  try {
    code.textContent = languages.of(code.textContent);
  } catch {} // a page may name its language in any way
}
