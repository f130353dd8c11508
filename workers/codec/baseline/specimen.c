#include "workers/codec/baseline/specimen.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "workers/base/random.h"

static void give_up(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

/* Gradients with edges and grain, so that all frequencies occur. */
static void write_rows(j_compress_ptr jpeg)
{
    pf_random random = {0};
    uint8_t row[PF_SPECIMEN_WIDTH * 3];
    for (int y = 0; y < PF_SPECIMEN_HEIGHT; y++) {
        for (int i = 0; i < PF_SPECIMEN_WIDTH * 3; i++)
            row[i] =
                (uint8_t)(i / 3 * (i % 3 + 1) + y * (3 - i % 3) + pf_random_below(&random, 24));
        jpeg_write_scanlines(jpeg, &(JSAMPROW){row}, 1);
    }
}

/* The room is ample, so libjpeg never trades it for a buffer of its own. */
static bool compress(j_compress_ptr jpeg, pf_specimen_kind kind, uint8_t **room,
                     unsigned long *size)
{
    if (setjmp(*(jmp_buf *)jpeg->client_data))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, room, size);
    jpeg->image_width = PF_SPECIMEN_WIDTH;
    jpeg->image_height = PF_SPECIMEN_HEIGHT;
    jpeg->input_components = 3;
    jpeg->in_color_space = JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, 90, TRUE);
    jpeg->comp_info[0].h_samp_factor = kind.luma_across;
    jpeg->comp_info[0].v_samp_factor = kind.luma_down;
    if (kind.luma_across == 0)
        jpeg_set_colorspace(jpeg, JCS_GRAYSCALE);
    jpeg->restart_interval = (unsigned)kind.restart_interval;
    jpeg_start_compress(jpeg, TRUE);
    write_rows(jpeg);
    jpeg_finish_compress(jpeg);
    return true;
}

pf_bytes pf_specimen_make(pf_specimen_kind kind, uint8_t room[PF_SPECIMEN_ROOM])
{
    jmp_buf on_error;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &on_error};
    errors.error_exit = give_up;
    unsigned long size = PF_SPECIMEN_ROOM - PF_PADDING;
    bool made = compress(&jpeg, kind, &room, &size);
    jpeg_destroy_compress(&jpeg);
    return (pf_bytes){room, made ? size : 0};
}
