"""Run the stages in order: find the files, read them in this process or in workers, and correlate the rows."""
