"""Work on whole files, which the command line and the server share."""
