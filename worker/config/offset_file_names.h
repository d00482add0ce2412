/* offset_file_names.h - the files that are kept beside the standalone offset file. */
#ifndef WORKER_CONFIG_OFFSET_FILE_NAMES_H
#define WORKER_CONFIG_OFFSET_FILE_NAMES_H

/* A new version is first written beside the file, under its name, this mark and a random ending. */
#define DRAFT_MARK ".culvert-draft-"
/* Private members go to a second file, whose name ends like this. */
#define NOTES_ENDING ".culvert-notes"

#endif
