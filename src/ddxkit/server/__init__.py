"""The page, the REST API and the CDS Hooks service."""
