// The token leaves the address bar for storage that only this host and port can read.
const address = new URL(location);
if (address.searchParams.has("token")) {
  if ("offersToken" in document.body.dataset) localStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export const withToken = () => ({ "x-gatework-token": localStorage.getItem("token") ?? "" });
