// The owner's token moves from the address into the browser's storage, so that a reload has it and a copied address
// does not. Its key lacks the prefix of the Workspace's entries, which can be downloaded and passed on.
promptlab.token = (() => {
  const KEY = "token-of-promptlab";
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  try {
    if (given) {
      localStorage.setItem(KEY, given);
      address.searchParams.delete("token");
      history.replaceState(null, "", address);
    }
    const storage = localStorage;
    return () => storage.getItem(KEY) ?? "";
  } catch {
    return () => given ?? ""; // the storage is full or blocked, so the address keeps it
  }
})();
