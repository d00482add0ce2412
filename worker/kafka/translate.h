/* translate.h - librdkafka's properties for a client's stacked settings. */
#ifndef WORKER_KAFKA_TRANSLATE_H
#define WORKER_KAFKA_TRANSLATE_H

#include "worker/kafka/layers.h"

cv_status translate_layers(const struct layers *layers, cv_config *properties, cv_error *err);

#endif
