/* ---- Measuring the link from the host to the GPUs ----------------------------------------- */

/* One thread at a time may use a link. */
typedef struct pinfeed_link pinfeed_link;

/* `device` is spelled as in pinfeed_config; NULL or "auto" means every GPU. */
PINFEED_API pinfeed_link *pinfeed_link_open(const char *device, pinfeed_error *err);
PINFEED_API void pinfeed_link_close(pinfeed_link *link);

typedef struct pinfeed_gpu_info {
    int device; /* the CUDA ordinal */
    const char *name;
    const char *bus_id;
    uint64_t memory_bytes;
    int driver_version; /* the newest CUDA that the driver supports, as 12040 for 12.4 */
    bool simulated;     /* the driver is the tests' double, and no figure is a GPU's */

    /* The PCIe link just after some copies, and the best that the card supports; 0 if unknown. */
    int pcie_generation, pcie_width;
    int max_pcie_generation, max_pcie_width;
    double pcie_bytes_per_second; /* the link's limit, before packet headers take a fifth or so */
} pinfeed_gpu_info;

/* The link's GPUs, numbered from 0; NULL after the last. The result lives as long as the link. */
PINFEED_API const pinfeed_gpu_info *pinfeed_link_gpu(const pinfeed_link *link, int number);

typedef enum pinfeed_link_method {
    PINFEED_LINK_PAGEABLE = 0, /* as malloc gives it */
    PINFEED_LINK_PINNED,       /* allocated by the driver */
    PINFEED_LINK_REGISTERED,   /* ordinary pages, pinned afterwards */
    PINFEED_LINK_HUGE_PAGES,   /* the same on huge pages, as the ring's slots are */
    PINFEED_LINK_RING,         /* batch after batch through a loader */
    PINFEED_LINK_RING_BUSY     /* the same, with a kernel after each that takes 3/4 as long */
} pinfeed_link_method;

typedef struct pinfeed_link_trial {
    size_t size;
    pinfeed_link_method method;
    int gpu;       /* its number in the link */
    bool together; /* use all of the link's GPUs at once instead */
    int repeats;   /* timed, after a warm-up; default 9 */
    int64_t bytes; /* of one copy to one GPU; default 16 MiB */
} pinfeed_link_trial;

typedef struct pinfeed_link_result {
    size_t size;
    bool lacked_huge_pages; /* PINFEED_LINK_HUGE_PAGES: the system gave ordinary ones */
    double seconds;         /* the median for one copy, on the slowest GPU */
    /* Over all the GPUs in the trial: at that median, and in the worst and the best repeat. */
    double bytes_per_second, least_bytes_per_second, most_bytes_per_second;
} pinfeed_link_result;

/* Times the copies with the GPU's events. It fails if the bytes that arrive are not those sent. */
PINFEED_API pinfeed_status pinfeed_link_measure(pinfeed_link *link, const pinfeed_link_trial *trial,
                                                pinfeed_link_result *result, pinfeed_error *err);
