/* An option is declared once. Its table gives the flags, the keys of a job step, their validation
 * and the help. */
#pragma once

#include "base/error.h"

typedef enum {
    DK_OPTION_TEXT,
    DK_OPTION_FLAG,
    DK_OPTION_PATH,       /* relative to the file that names it */
    DK_OPTION_CONNECTION, /* a URL, or a name from the configuration */
    DK_OPTION_PLACE,      /* either of those two */
    DK_OPTION_LIST,       /* separated by commas */
    DK_OPTION_PAIRS,      /* NAME=VALUE, separated by commas */
    DK_OPTION_REPEATED,   /* one value each time that it is given */
    DK_OPTION_NESTED,     /* a list of sets of options, in a job file only */
} DkOptionForm;

typedef bool (*DkOptionCheck)(const char *value, GError **error);

typedef struct DkOptionGroup DkOptionGroup;

typedef struct {
    const char *name;
    DkOptionForm form;
    const char *argument; /* for the help; lower-case words between | are the only choices */
    const char *help;
    const char *fallback;
    DkOptionCheck check; /* of each value */
    bool required;
    bool of_part; /* it is PART-NAME, and stands for NAME in that part of the step */
    const DkOptionGroup *const *nested;
} DkOption;

struct DkOptionGroup {
    const char *title;
    const DkOption *options; /* ends with one that has no name */
};

/* The values given for one tool. They have passed their checks, so reading them cannot fail. */
typedef struct {
    const DkOptionGroup *const *groups; /* ends with NULL */
    char *file;                         /* the job file that gave them, or NULL */
    char *folder;                       /* its folder */
    int line;
    GHashTable *settings;
    GPtrArray *nested; /* DkOptions */
} DkOptions;

DkOptions *dk_options_new(const DkOptionGroup *const *groups, const char *file, int line);
void dk_options_free(DkOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkOptions, dk_options_free)

/* The options of one of a step's parts: those that start with its name. With `inherit`, it has the
 * step's others too. */
DkOptions *dk_options_of_part(const DkOptions *options, const char *part, bool inherit);

/* The option called `name`, or NULL. */
const DkOption *dk_options_find(const DkOptions *options, const char *name);

/* The same, with an error that suggests the nearest name. */
const DkOption *dk_options_require(const DkOptions *options, const char *name, int line,
                                   GError **error);

/* Checks and adds a value. `is_item` says that it is one item of a list, not to be split. */
bool dk_options_add(DkOptions *options, const DkOption *option, const char *value, bool is_item,
                    int line, GError **error);

/* Gives an option a value in place of any that it has. It is not checked. */
void dk_options_replace(DkOptions *options, const char *name, const char *value);

bool dk_options_check_required(const DkOptions *options, GError **error);

/* Sets a usage error, placed at the line of option `name` where a job file gave it. Is false. */
bool dk_options_refuse(const DkOptions *options, const char *name, GError **error,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Puts that place before the message of an error that is already set. Is false. */
bool dk_options_locate(const DkOptions *options, const char *name, GError **error);

bool dk_option_given(const DkOptions *options, const char *name);
bool dk_option_is(const DkOptions *options, const char *name, const char *value);

/* The value, else the fallback, else NULL. */
const char *dk_option_text(const DkOptions *options, const char *name);

/* The values, ending with NULL; or NULL where none was given. */
const char *const *dk_option_list(const DkOptions *options, const char *name);

/* Whether its `argument` lists the only values that it takes. */
bool dk_option_has_choices(const DkOption *option);

/* Which of the option's choices it is, from 0. */
int dk_option_choice(const DkOptions *options, const char *name);

/* Splits NAME=VALUE. Without an equals sign, the value is NULL. */
char *dk_pair_split(const char *pair, const char **value);
