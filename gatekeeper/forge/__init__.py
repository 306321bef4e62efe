"""GitHub and Gitea: their events, their API, and the bot that speaks to them."""
