libworkers_la_SOURCES += %D%/jobs.h %D%/tail.h

EXTRA_DIST += %D%/finish_kernel.cu %D%/levels_kernel.cu %D%/moves.h
