"""One verdict, as text or JSON."""
