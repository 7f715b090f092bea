// Conveniences only: every screen works without this file.
const root = document.documentElement;
root.classList.add("scripted");
root.style.colorScheme = localStorage.getItem("theme") ?? "";
document.cookie = `zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/admin; max-age=31536000; samesite=lax`;

const clicks = {
  theme() {
    const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (root.style.colorScheme = isDark ? "light" : "dark"));
  },
  menu(button) {
    button.ariaExpanded = String(button.ariaExpanded !== "true");
  },
  back(_, event) {
    if (history.length > 1 && document.referrer.startsWith(location.origin)) {
      event.preventDefault();
      history.back();
    }
  },
  async copy(button) {
    getSelection().selectAllChildren(button.previousElementSibling);
    await navigator.clipboard?.writeText(button.previousElementSibling.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  },
  all(box) {
    box.form.querySelectorAll("[name=id]").forEach((each) => (each.checked = box.checked));
  },
  print: () => print(),
};

document.addEventListener("click", (event) => {
  for (const [name, handle] of Object.entries(clicks)) {
    const target = event.target.closest(`[data-${name}]`);
    if (target) handle(target, event);
  }
});

// While work is under way, the page's content is fetched again until the server stops marking it as live.
async function follow() {
  if (!document.querySelector("[data-live]")) return;
  const response = await fetch(location.href).catch(() => null);
  if (response?.ok && !response.redirected) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    document.querySelector("main").replaceWith(fresh.querySelector("main"));
  }
  setTimeout(follow, 1500);
}
addEventListener("DOMContentLoaded", () => setTimeout(follow, 1000));
