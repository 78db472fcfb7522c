"""`make demo`: real flights in a lake table and in its heap twin, side by side."""
