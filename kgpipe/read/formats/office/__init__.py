"""The files of word processors, presentation programs, spreadsheets and e-book readers."""
