"""Results and chats as files for other people and programs, and such files read back."""
