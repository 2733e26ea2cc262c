const button = document.getElementById("copy");
button.addEventListener("click", async () => {
  const key = document.getElementById("made");
  getSelection().selectAllChildren(key);
  try {
    await navigator.clipboard.writeText(key.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "It is selected: copy it yourself";
  }
});
