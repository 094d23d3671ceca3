"""Files as people save them: tables and cases in, whole files out."""
