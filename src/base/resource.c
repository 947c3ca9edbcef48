#include "base/resource.h"

#include <string.h>

const char *dk_resource(const char *path)
{
    for (const DkResource *resource = dk_resources; resource->path; resource++) {
        if (strcmp(resource->path, path) == 0)
            return resource->text;
    }
    return NULL;
}
