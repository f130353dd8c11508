/* Defaults that have changed since release 0.1.0. A source notes each one that changed its samples
 * or labels, so that the error for a state saved before can name the option that resumes it. */
#pragma once

/* Each is a row of pf_correction_undone_by too. */
typedef enum pf_correction {
    PF_CORRECTED_CLASSES = 1 << 0,
    PF_CORRECTED_SPLIT = 1 << 1,
    PF_CORRECTED_TAR_LABELS = 1 << 2,
    PF_CORRECTED_COLUMNS = 1 << 3,
    PF_CORRECTED_ROW_NUMBERS = 1 << 4,
    PF_CORRECTED_EXTENSIONS = 1 << 5,
} pf_correction;

static inline const char *pf_correction_undone_by(pf_correction correction)
{
    switch (correction) {
    case PF_CORRECTED_CLASSES:
        return "set classes to own (--classes own)";
    case PF_CORRECTED_SPLIT:
        return "split by sample (--split-by sample)";
    case PF_CORRECTED_TAR_LABELS:
        return "set label_member to @folder (--label-member @folder)";
    case PF_CORRECTED_COLUMNS:
        return "name the columns of x with those of y among them (FILE:a,b or FILE:1-5)";
    case PF_CORRECTED_ROW_NUMBERS:
        return "set label_columns to the row numbers (--label-columns 1)";
    case PF_CORRECTED_EXTENSIONS:
        return "set extensions to imagefolder (--extensions imagefolder)";
    }
    return "";
}
