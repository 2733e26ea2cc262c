// The form works without this script, which shows times in the reader's zone and remembers their name.
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString("en", {
    weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit",
  });
}

const by = document.getElementById("by");
const NAME = "handoffwatch.name";
try {
  if (by) by.value ||= localStorage.getItem(NAME) ?? "";
  by?.addEventListener("input", () => localStorage.setItem(NAME, by.value));
  by?.form.addEventListener("submit", () => localStorage.setItem(NAME, by.value));
} catch {
  // The browser blocks storage.
}

document.getElementById("minutes")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  document.querySelector('button[value="snooze"]').click();
});
