/* The model of the CUDA examples: softmax regression on small images, in three plain kernels. */
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <cuda_runtime.h>

enum { INPUTS = 3 * 32 * 32, BATCH_SIZE = 64, THREADS = 256 };

[[noreturn]] inline void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

inline void check(cudaError_t error)
{
    if (error != cudaSuccess)
        fail(cudaGetErrorString(error));
}

inline void require_gpu()
{
    cudaError_t error = cudaSetDevice(0);
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "This example needs an NVIDIA GPU and its driver. CUDA says: ");
    check(error);
}

struct score {
    float loss, correct, seen;
};

struct classifier {
    int classes;
    float *weights; /* [INPUTS + 1][classes], with the biases last */
    float *outputs; /* [BATCH_SIZE][classes]: the logits, and then the loss's gradient */
    score *total;
};

static __device__ int thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __global__ void predict(classifier model, const float *images, int count)
{
    int sample = thread_number() / model.classes, c = thread_number() % model.classes;
    if (sample >= count)
        return;
    float logit = model.weights[INPUTS * model.classes + c];
    for (int i = 0; i < INPUTS; i++)
        logit += images[sample * INPUTS + i] * model.weights[i * model.classes + c];
    model.outputs[sample * model.classes + c] = logit;
}

static __global__ void judge(classifier model, const int64_t *labels, int count)
{
    int sample = thread_number();
    if (sample >= count)
        return;
    float *outputs = model.outputs + sample * model.classes;
    int label = (int)labels[sample], best = 0;
    for (int c = 1; c < model.classes; c++)
        best = outputs[c] > outputs[best] ? c : best;
    float top = outputs[best], sum = 0;
    for (int c = 0; c < model.classes; c++)
        sum += expf(outputs[c] - top);

    atomicAdd(&model.total->loss, logf(sum) + top - outputs[label]);
    atomicAdd(&model.total->correct, (float)(best == label));
    atomicAdd(&model.total->seen, 1.0f);
    for (int c = 0; c < model.classes; c++)
        outputs[c] = expf(outputs[c] - top) / sum - (float)(c == label);
}

static __global__ void descend(classifier model, const float *images, int count, float rate)
{
    int i = thread_number() / model.classes, c = thread_number() % model.classes;
    if (i > INPUTS)
        return;
    float gradient = 0;
    for (int sample = 0; sample < count; sample++) {
        float input = i < INPUTS ? images[sample * INPUTS + i] : 1;
        gradient += input * model.outputs[sample * model.classes + c];
    }
    model.weights[i * model.classes + c] -= rate * gradient / BATCH_SIZE;
}

inline void *zeroed_on_device(size_t bytes, cudaStream_t stream)
{
    void *memory;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemsetAsync(memory, 0, bytes, stream));
    return memory;
}

inline classifier classifier_create(int classes, cudaStream_t stream)
{
    if (classes == 0)
        fail("The images have no labels; put each class in a subfolder of its own.");
    return {classes, (float *)zeroed_on_device(sizeof(float) * (INPUTS + 1) * classes, stream),
            (float *)zeroed_on_device(sizeof(float) * BATCH_SIZE * classes, stream),
            (score *)zeroed_on_device(sizeof(score), stream)};
}

inline void classifier_destroy(classifier model)
{
    check(cudaFree(model.weights));
    check(cudaFree(model.outputs));
    check(cudaFree(model.total));
}

inline int blocks_for(int threads)
{
    return (threads + THREADS - 1) / THREADS;
}

/* Enqueues one step of gradient descent on f32 images and i64 labels in device memory. */
inline void train_step(classifier model, const void *images, const void *labels, int count,
                       cudaStream_t stream)
{
    int weights = (INPUTS + 1) * model.classes;
    const float *inputs = (const float *)images;
    predict<<<blocks_for(count * model.classes), THREADS, 0, stream>>>(model, inputs, count);
    judge<<<blocks_for(count), THREADS, 0, stream>>>(model, (const int64_t *)labels, count);
    descend<<<blocks_for(weights), THREADS, 0, stream>>>(model, inputs, count, 0.003f);
    check(cudaGetLastError());
}

/* Waits for the steps so far, and takes their totals. */
inline score take_score(classifier model, cudaStream_t stream)
{
    score total;
    check(cudaMemcpyAsync(&total, model.total, sizeof total, cudaMemcpyDeviceToHost, stream));
    check(cudaMemsetAsync(model.total, 0, sizeof total, stream));
    check(cudaStreamSynchronize(stream));
    return total;
}

inline void print_score(int epoch, score total)
{
    printf("epoch %2d  loss %.3f  accuracy %.1f%%\n", epoch, total.loss / total.seen,
           100 * total.correct / total.seen);
}
