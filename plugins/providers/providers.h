/* providers.h - the config providers that Kafka ships. */
#ifndef PLUGINS_PROVIDERS_PROVIDERS_H
#define PLUGINS_PROVIDERS_PROVIDERS_H

#include <culvert/plugin.h>

#define PROVIDER_PACKAGE "org.apache.kafka.common.config.provider."

extern const cv_provider file_provider, directory_provider, environment_provider;

#endif
