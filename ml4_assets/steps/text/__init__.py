"""Steps that read prose, token lists and misspelt categories."""
