"""The gate as a service: an API, webhooks and a page in front, and a durable queue behind."""
