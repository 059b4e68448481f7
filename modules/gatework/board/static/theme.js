// Light or dark, as last chosen. It runs before the first paint, so the page does not flash.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
