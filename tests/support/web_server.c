#include "tests/support/web_server.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_REQUEST = 16384, STACK_BYTES = 256 << 10 };

typedef enum fault { NONE, BUSY, LIMITED, RESET, CUT, SILENT, STALLED, FAULTS } fault;

typedef struct server {
    test_server public;
    int root, listener;
    int stop[2]; /* a pipe that is closed */
    pthread_t acceptor;
    atomic_int threads;
} server;

typedef struct connection {
    server *server;
    int socket;
    char request[LONGEST_REQUEST];
} connection;

static void must(bool ok, const char *what)
{
    if (ok)
        return;
    perror(what);
    abort();
}

/* False once the server is to stop. */
static bool await_input(const server *self, int socket)
{
    struct pollfd watched[] = {{socket, POLLIN}, {self->stop[0], POLLIN}};
    return poll(watched, 2, -1) > 0 && !watched[1].revents;
}

static bool read_request(connection *self)
{
    for (size_t used = 0; await_input(self->server, self->socket);) {
        ssize_t got = recv(self->socket, self->request + used, LONGEST_REQUEST - 1 - used, 0);
        if (got <= 0)
            break;
        self->request[used += (size_t)got] = '\0';
        if (strstr(self->request, "\r\n\r\n"))
            return true;
    }
    return false;
}

static bool say(const connection *self, const char *text, int flags)
{
    return send(self->socket, text, strlen(text), flags) == (ssize_t)strlen(text);
}

static bool refuse(const connection *self, int status)
{
    char text[96];
    snprintf(text, sizeof text, "HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n", status);
    return say(self, text, 0);
}

static int open_file(const connection *self)
{
    char path[PATH_MAX], *out = path;
    for (const char *at = self->request + strlen("GET /");
         !strchr(" ?", *at) && out < path + sizeof path - 1; at += *at == '%' ? 3 : 1)
        *out++ = (char)(*at == '%' ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
    *out = '\0';
    return openat(self->server->root, path, O_RDONLY | O_CLOEXEC);
}

static bool send_bytes(const connection *self, int fd, off_t at, off_t end)
{
    while (at < end && sendfile(self->socket, fd, &at, (size_t)(end - at)) > 0)
        continue;
    return at >= end;
}

/* These return whether the connection goes on. */
static bool send_file(connection *self, int fd, const struct stat *file, fault trouble)
{
    test_server *settings = &self->server->public;
    char tag[96], header[512], *end = header;
    snprintf(tag, sizeof tag, "\"%jx.%lx-%jx\"", (uintmax_t)file->st_mtim.tv_sec,
             file->st_mtim.tv_nsec, (uintmax_t)file->st_size);
    if (strstr(self->request, tag))
        return say(self, "HTTP/1.1 304 Same\r\n\r\n", 0);

    char *range = settings->ignores_ranges ? NULL : strstr(self->request, "Range: bytes=");
    off_t first = range ? strtoll(range + strlen("Range: bytes="), &range, 10) : 0;
    off_t stop = range ? strtoll(range + 1, NULL, 10) + 1 : file->st_size;
    stop = stop < file->st_size ? stop : file->st_size;
    if (range && first >= stop)
        return refuse(self, 416);
    end += sprintf(end, "HTTP/1.1 %d Yes\r\n", range ? 206 : 200);
    if (range)
        end += sprintf(end, "Content-Range: bytes %jd-%jd/%jd\r\n", (intmax_t)first,
                       (intmax_t)stop - 1, (intmax_t)file->st_size);
    if (!settings->hides_version)
        end += sprintf(end, "ETag: %s\r\n", tag);
    bool is_chunked = settings->hides_length;
    sprintf(end,
            is_chunked ? "Transfer-Encoding: chunked\r\n\r\n%jx\r\n"
                       : "Content-Length: %ju\r\n\r\n",
            (uintmax_t)(stop - first));

    settings->data_replies += stop > 512;
    if (!say(self, header, stop > first ? MSG_MORE : 0) ||
        !send_bytes(self, fd, first, trouble ? first + (stop - first) / 2 : stop))
        return false;
    return trouble ? trouble == STALLED : !is_chunked || say(self, "\r\n0\r\n\r\n", 0);
}

static fault draw_fault(test_server *settings)
{
    int number = ++settings->requests, every = settings->fault_every;
    if (settings->is_silent)
        return SILENT;
    return every && number % every == 0 ? 1 + settings->faults++ % (FAULTS - 1) : NONE;
}

static bool answer(connection *self, fault trouble)
{
    test_server *settings = &self->server->public;
    test_hook *hook = settings->hook;
    const char *own = hook ? hook(settings, self->request) : NULL;
    if (own)
        return say(self, own, 0);
    int status = trouble == BUSY ? 503 : trouble == LIMITED ? 429 : settings->status;
    if (status)
        return refuse(self, status);
    if (trouble == RESET)
        setsockopt(self->socket, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0},
                   sizeof(struct linger));
    if (trouble == RESET || trouble == SILENT)
        return trouble == SILENT;

    struct stat file;
    int fd = open_file(self);
    bool is_there = fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    bool goes_on = is_there ? send_file(self, fd, &file, trouble) : refuse(self, 404);
    if (fd >= 0)
        close(fd);
    return goes_on;
}

static void *serve(void *argument)
{
    connection *self = argument;
    server *owner = self->server;
    test_server *settings = &owner->public;
    for (bool goes_on = true; goes_on && read_request(self);) {
        int now = ++settings->in_flight, most = settings->most_in_flight;
        while (most < now && !atomic_compare_exchange_weak(&settings->most_in_flight, &most, now))
            continue;
        if (settings->delay_ms)
            usleep((useconds_t)settings->delay_ms * 1000);
        settings->in_flight--;
        goes_on = answer(self, draw_fault(settings));
    }
    close(self->socket);
    free(self);
    owner->threads--;
    return NULL;
}

/* Its threads take no signal, SIGPIPE included. */
static void *accept_all(void *argument)
{
    server *self = argument;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_attr_t manner;
    pthread_attr_init(&manner);
    pthread_attr_setdetachstate(&manner, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&manner, STACK_BYTES);
    while (await_input(self, self->listener)) {
        int socket = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0)
            continue;
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        connection *new = malloc(sizeof *new);
        must(new, "malloc");
        new->server = self;
        new->socket = socket;
        self->public.connections++;
        self->threads++;
        must(pthread_create(&(pthread_t){0}, &manner, serve, new) == 0, "pthread_create");
    }
    pthread_attr_destroy(&manner);
    return NULL;
}

/* Binds a socket to a free port, and writes its URL. */
static int bind_loopback(char url[static 32])
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    must(fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
             getsockname(fd, (struct sockaddr *)&address, &size) == 0,
         "bind");
    snprintf(url, 32, "http://127.0.0.1:%d", ntohs(address.sin_port));
    return fd;
}

test_server *test_server_start(const char *root)
{
    server *self = calloc(1, sizeof *self);
    must(self, "calloc");
    self->root = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    must(self->root >= 0, root);
    self->listener = bind_loopback(self->public.url);
    must(listen(self->listener, SOMAXCONN) == 0 && pipe2(self->stop, O_CLOEXEC) == 0, "listen");
    must(pthread_create(&self->acceptor, NULL, accept_all, self) == 0, "pthread_create");
    return &self->public;
}

void test_server_settle(const test_server *busy)
{
    while (((const server *)busy)->threads > 0)
        usleep(1000);
}

void test_server_stop(test_server *stopped)
{
    server *self = (server *)stopped;
    close(self->stop[1]);
    pthread_join(self->acceptor, NULL);
    test_server_settle(stopped);
    close(self->stop[0]);
    close(self->listener);
    close(self->root);
    free(self);
}

const char *test_url(const test_server *from, const char *path)
{
    static _Thread_local char urls[8][1024];
    static _Thread_local unsigned count;
    char *url = urls[count++ % 8];
    snprintf(url, sizeof *urls, "%s/%s", from->url, path);
    return url;
}

void test_isolate_network(const test_server *s3)
{
    for (char **entry = environ; *entry;) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        bool is_ours = strncmp(name, "AWS_", 4) == 0 || strcasestr(name, "_proxy") ||
                       strcmp(name, "CURL_CA_BUNDLE") == 0 || strcmp(name, "SSL_CERT_FILE") == 0;
        entry = is_ours && unsetenv(name) == 0 ? environ : entry + 1;
    }
    char nowhere[32];
    if (!s3)
        bind_loopback(nowhere); /* it stays open, so that the port is nobody else's */
    setenv("AWS_ENDPOINT_URL", s3 ? s3->url : nowhere, true);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", true);
    setenv("AWS_CONFIG_FILE", "/dev/null", true);
}
