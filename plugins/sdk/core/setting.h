/* setting.h - what binding settings and validating an instance share. */
#ifndef CULVERT_SDK_CORE_SETTING_H
#define CULVERT_SDK_CORE_SETTING_H

#include <culvert/config.h>

/* A row's value in `config`, or NULL. For a row that stands for a prefix, that of its first key. */
const char *setting_value(const cv_setting *setting, const cv_config *config);

#endif
