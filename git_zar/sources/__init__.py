"""Outside files as values: scores in logs, evidence pages, histories to import."""
