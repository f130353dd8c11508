/* Forecasts several series from sliding windows, split by time into training, validation and test.
 *
 *     forecast [FILE]
 *
 * FILE is a CSV or .npy with a row for each step and a column for each series. Without one, the
 * program makes up some noisy waves.
 *
 *     cc -O2 forecast.c $(pkg-config --cflags --libs pinfeed) -lm
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <pinfeed.h>

enum { WINDOW = 48, HORIZON = 6, EPOCHS = 5 };
enum { TRAINING, VALIDATION, TEST, PARTS };

static pinfeed_array *make_up_series(pinfeed_error *err)
{
    enum { STEPS = 6000, SERIES = 4 };
    static double values[STEPS][SERIES];
    for (int t = 0; t < STEPS; t++) {
        for (int s = 0; s < SERIES; s++) {
            double noise = (double)rand() / RAND_MAX - 0.5;
            values[t][s] = 100 * s + (s + 1) * (sin(t * 0.26 + s) + sin(t * 0.04) + 0.3 * noise);
        }
    }
    return pinfeed_array_wrap(values, PINFEED_F64, 2, (int64_t[]){STEPS, SERIES}, NULL, err);
}

/* Splits the target steps 70:15:15. All three parts are scaled by the first one's statistics. */
static bool make_sources(pinfeed_array *series, pinfeed_source **sources, pinfeed_error *err)
{
    const pinfeed_array_info *info = pinfeed_describe_array(series);
    int64_t steps = info->shape[0];
    int64_t bounds[PARTS + 1] = {0, steps * 70 / 100, steps * 85 / 100, steps};
    unsigned all_but_time = (1U << info->ndim) - 2;
    const pinfeed_scaling to_fit = {
        .size = sizeof to_fit, .method = PINFEED_Z_SCORE, .axes = all_but_time};

    for (int part = 0; part < PARTS; part++) {
        const pinfeed_scaling *scaling =
            part == TRAINING ? &to_fit : pinfeed_source_scaling(sources[TRAINING], "x");
        pinfeed_array_field fields[] = {
            {sizeof fields[0], "x", series, PINFEED_INPUT, .dtype = PINFEED_F32, .scaling = scaling,
             .replace_nan = true},
            {sizeof fields[0], "y", series, PINFEED_TARGET, .dtype = PINFEED_F32,
             .scaling = scaling},
        };
        pinfeed_array_options options = {
            .size = sizeof options,
            .window = WINDOW,
            .horizon = HORIZON,
            .begin = bounds[part],
            .end = bounds[part + 1],
        };
        sources[part] = pinfeed_source_arrays(fields, 2, &options, err);
        if (!sources[part])
            return false;
    }
    return true;
}

/* Absolute errors, in the series' own units. */
typedef struct score {
    double model, last_value, count;
} score;

/* The model is a weighted sum of a series' window, with the same weights for every series. */
static void run_batch(const pinfeed_batch *batch, const pinfeed_scaling *scaling, float *weights,
                      float rate, score *total)
{
    const float *x = pinfeed_field(batch, "x")->data; /* [samples, WINDOW, series] */
    const float *y = pinfeed_field(batch, "y")->data; /* [samples, series] */
    int64_t series = scaling->count;
    int64_t targets = pinfeed_describe_batch(batch)->count * series;
    float gradient[WINDOW] = {0};
    for (int64_t n = 0; n < targets; n++) {
        if (isnan(y[n]))
            continue;
        const float *past = x + n / series * WINDOW * series + n % series;
        float error = -y[n];
        for (int t = 0; t < WINDOW; t++)
            error += weights[t] * past[t * series];
        for (int t = 0; t < WINDOW; t++)
            gradient[t] += error * past[t * series];
        total->model += fabsf(error) * scaling->spread[n % series];
        total->last_value +=
            fabsf(past[(WINDOW - 1) * series] - y[n]) * scaling->spread[n % series];
        total->count++;
    }
    for (int t = 0; t < WINDOW; t++)
        weights[t] -= rate * gradient[t] / (float)targets;
}

static bool run_epoch(pinfeed_loader *loader, const pinfeed_scaling *scaling, float *weights,
                      int part, pinfeed_error *err)
{
    static const char *const names[PARTS] = {"training", "validation", "test"};
    score total = {0};
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, err)) == PINFEED_OK) {
        run_batch(batch, scaling, weights, part == TRAINING ? 0.5F / WINDOW : 0, &total);
        pinfeed_release(batch, NULL);
    }
    if (status == PINFEED_END)
        printf("%-10s mean error %.3f (repeating the last value: %.3f)\n", names[part],
               total.model / total.count, total.last_value / total.count);
    return status == PINFEED_END;
}

static bool train(pinfeed_source **sources, pinfeed_error *err)
{
    pinfeed_loader *loaders[PARTS] = {0};
    pinfeed_pool *pool = pinfeed_pool_create(err); /* the three then take the memory of one */
    bool ok = pool != NULL;
    for (int part = 0; ok && part < PARTS; part++) {
        pinfeed_config config = {
            .size = sizeof config, .batch_size = 32, .shuffle = part == TRAINING, .pool = pool};
        loaders[part] = pinfeed_open(sources[part], &config, err);
        ok = loaders[part] != NULL;
    }

    float weights[WINDOW] = {0};
    const pinfeed_scaling *scaling = pinfeed_source_scaling(sources[TRAINING], "y");
    for (int epoch = 0; ok && epoch < EPOCHS; epoch++)
        ok = run_epoch(loaders[TRAINING], scaling, weights, TRAINING, err) &&
             run_epoch(loaders[VALIDATION], scaling, weights, VALIDATION, err);
    ok = ok && run_epoch(loaders[TEST], scaling, weights, TEST, err);

    for (int part = 0; part < PARTS; part++)
        pinfeed_close(loaders[part]);
    pinfeed_pool_close(pool);
    return ok;
}

int main(int argc, char **argv)
{
    pinfeed_error err;
    pinfeed_source *sources[PARTS] = {0};
    pinfeed_array *series = argc > 1 ? pinfeed_array_open(argv[1], &err) : make_up_series(&err);
    bool ok = series && make_sources(series, sources, &err);
    for (int n = 0; ok && pinfeed_source_warning(sources[TRAINING], n); n++)
        fprintf(stderr, "forecast: %s\n", pinfeed_source_warning(sources[TRAINING], n));
    ok = ok && train(sources, &err);
    if (!ok)
        fprintf(stderr, "forecast: %s\n", err.message);
    for (int part = 0; part < PARTS; part++)
        pinfeed_source_close(sources[part]);
    pinfeed_array_close(series);
    return !ok;
}
