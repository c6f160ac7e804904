"""Commands to a running daemon: the socket that carries them, and what each one does."""
