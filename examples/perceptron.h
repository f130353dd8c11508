/* The model of train.c and train_mpi.c: one hidden layer, trained by gradient descent. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TRAIN_RECIPE                                                                               \
    "RandomResizedCrop(24, scale=(0.8, 1.0)), RandomHorizontalFlip(), Normalize(imagenet)"
#define TEST_RECIPE "Resize(25), CenterCrop(24), Normalize(imagenet)"

enum { INPUTS = 3 * 24 * 24, HIDDEN = 64 };

typedef struct output {
    float weights[HIDDEN], bias, probability;
} output;

typedef struct model {
    int64_t class_count; /* all that follows is floats */
    float weights[INPUTS][HIDDEN], biases[HIDDEN], hidden[HIDDEN];
    output outputs[]; /* one for each class */
} model;

static inline size_t model_bytes(int64_t class_count)
{
    return sizeof(model) + (size_t)class_count * sizeof(output);
}

static inline model *model_create(int64_t class_count)
{
    model *net = calloc(1, model_bytes(class_count));
    if (!net)
        return NULL;
    net->class_count = class_count;
    for (int i = 0; i < INPUTS; i++)
        for (int h = 0; h < HIDDEN; h++)
            net->weights[i][h] = (2 * (float)rand() / (float)RAND_MAX - 1) / sqrtf(INPUTS);
    return net;
}

/* Sets each class's probability, and returns the likeliest. */
static inline int64_t predict(model *net, const float *restrict image)
{
    memcpy(net->hidden, net->biases, sizeof net->hidden);
    for (int i = 0; i < INPUTS; i++)
        for (int h = 0; h < HIDDEN; h++)
            net->hidden[h] += image[i] * net->weights[i][h];
    for (int h = 0; h < HIDDEN; h++)
        net->hidden[h] = fmaxf(net->hidden[h], 0);

    output *end = net->outputs + net->class_count;
    output *best = net->outputs;
    for (output *out = net->outputs; out < end; out++) {
        out->probability = out->bias;
        for (int h = 0; h < HIDDEN; h++)
            out->probability += net->hidden[h] * out->weights[h];
        if (out->probability > best->probability)
            best = out;
    }
    float top = best->probability, sum = 0;
    for (output *out = net->outputs; out < end; out++)
        sum += out->probability = expf(out->probability - top);
    for (output *out = net->outputs; out < end; out++)
        out->probability /= sum;
    return best - net->outputs;
}

/* One step down the gradient of the cross-entropy, for the image that was just predicted. It is
 * added to `sum`, which may be the model itself. */
static inline void learn(const model *net, model *sum, const float *restrict image, int64_t label,
                         float rate)
{
    float steps[HIDDEN] = {0};
    for (int64_t c = 0; c < net->class_count; c++) {
        const output *out = &net->outputs[c];
        float step = rate * ((float)(c == label) - out->probability);
        for (int h = 0; h < HIDDEN; h++) {
            steps[h] += net->hidden[h] > 0 ? step * out->weights[h] : 0;
            sum->outputs[c].weights[h] += step * net->hidden[h];
        }
        sum->outputs[c].bias += step;
    }
    for (int h = 0; h < HIDDEN; h++)
        sum->biases[h] += steps[h];
    for (int i = 0; i < INPUTS; i++)
        for (int h = 0; h < HIDDEN; h++)
            sum->weights[i][h] += image[i] * steps[h];
}
