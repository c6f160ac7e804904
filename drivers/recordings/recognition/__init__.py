"""All the guessing about a table, from a `sample` of its rows. Each module answers one question, once."""
