"""Pure text work: from what was said to what is worth keeping. Nothing here touches a database."""
