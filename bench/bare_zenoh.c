// One Zenoh client or router, with nothing of discobench's: what bench/zenoh.py holds its figures against.
// Like rmw_zenoh, it has a log, and an advanced publisher or subscriber.
// Usage: discobench-bare-zenoh CONFIG ROUTER router|writer|reader COUNTERPARTS START-FILE
// It says "ready", and waits for standard input to end. START-FILE then has the instant to start at.
#include <linux/tcp.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zenoh.h>

#define HASH "RIHS01_0000000000000000000000000000000000000000000000000000000000000000"

static const char* counterpart;  // The kind of its token
static int wanted;
static atomic_int lacking;  // Tokens, and a writer's route
static char sessions[4096][40];
static atomic_flag busy = ATOMIC_FLAG_INIT;
static long long start_ns;
static sem_t replied;

/// The kernel's count for the process's sockets.
static unsigned long long bytes_sent(void) {
  unsigned long long sum = 0;
  for (int fd = 3; fd < 64; ++fd) {
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    sum += getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0
               ? info.tcpi_bytes_sent - info.tcpi_bytes_retrans
               : 0;
  }
  return sum;
}

static void gain(void) {
  struct timespec now;
  if (--lacking == 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0) {
    dprintf(STDOUT_FILENO, "%lld %llu\n", (now.tv_sec * 1000000000LL) + now.tv_nsec - start_ns, bytes_sent());
  }
}

static void hear(const z_loaned_sample_t* sample) {
  z_view_string_t key;
  z_keyexpr_as_view_string(z_sample_keyexpr(sample), &key);
  char text[80] = {0};
  snprintf(text, sizeof text, "%.*s", (int)z_string_len(z_loan(key)), z_string_data(z_loan(key)));
  if (strstr(text, counterpart) == NULL) {
    return;
  }
  while (atomic_flag_test_and_set(&busy)) {
  }
  int place = 0;
  while (sessions[place][0] != 0 && strncmp(sessions[place], text, sizeof sessions[0] - 1) != 0) {
    ++place;
  }
  const bool is_new = sessions[place][0] == 0;
  memcpy(sessions[place], text, sizeof sessions[0] - 1);
  atomic_flag_clear(&busy);
  if (is_new) {
    gain();
  }
}

static void on_token(z_loaned_sample_t* sample, void* context) {
  if (context == NULL) {
    hear(sample);
  }
}

static void on_reply(z_loaned_reply_t* reply, void* context) {
  if (context != NULL && z_reply_is_ok(reply)) {
    hear(z_reply_ok(reply));
  }
}

static void after_replies(void* context) {
  sem_post(context);
}

static void on_route(const z_matching_status_t* status, void* context) {
  if (context == NULL && status->matching) {
    gain();
  }
}

static const z_loaned_keyexpr_t* key_of(const char* text, z_view_keyexpr_t* view) {
  z_view_keyexpr_from_str(view, text);
  return z_loan(*view);
}

static void take_part(const z_loaned_session_t* session, bool writer) {
  z_view_keyexpr_t view;
  z_owned_closure_reply_t replies;
  z_closure(&replies, on_reply, after_replies, &replied);
  z_liveliness_get(session, key_of("@ros2_lv/0/**", &view), z_move(replies), NULL);
  sem_wait(&replied);
  z_owned_closure_sample_t callback;
  z_closure(&callback, on_token, NULL, NULL);
  z_liveliness_subscriber_options_t with_history = {.history = true};
  z_liveliness_declare_background_subscriber(session, key_of("@ros2_lv/0/**", &view), z_move(callback),
                                             &with_history);

  const z_id_t id = z_info_zid(session);
  z_owned_string_t name;
  z_id_to_string(&id, &name);
  const int length = (int)z_string_len(z_loan(name));
  char text[300];
  static z_owned_liveliness_token_t tokens[2];
  snprintf(text, sizeof text, "@ros2_lv/0/%.*s/0/0/NN/_/%%/node00", length, z_string_data(z_loan(name)));
  z_liveliness_declare_token(session, &tokens[0], key_of(text, &view), NULL);
  const z_loaned_keyexpr_t* topic = key_of("0/discobench_topic_0/discobench::Sample/" HASH, &view);
  if (writer) {
    static ze_owned_advanced_publisher_t publisher;
    ze_declare_advanced_publisher(session, &publisher, topic, NULL);
    z_owned_closure_matching_status_t routes;
    z_closure(&routes, on_route, NULL, NULL);
    ze_advanced_publisher_declare_background_matching_listener(z_loan(publisher), z_move(routes));
  } else {
    z_closure(&callback, on_token, NULL, &wanted);
    ze_declare_background_advanced_subscriber(session, topic, z_move(callback), NULL);
  }
  snprintf(text, sizeof text,
           "@ros2_lv/0/%.*s/0/2/%s/_/%%/node00/discobench_topic_0/discobench::Sample/" HASH "/::,10:,:,:,,",
           length, z_string_data(z_loan(name)), writer ? "MP" : "MS");
  z_liveliness_declare_token(session, &tokens[1], key_of(text, &view), NULL);
}

int main(int argc, char** argv) {
  z_owned_config_t config;
  if (argc != 6 || zc_config_from_file(&config, argv[1]) != Z_OK) {
    return 2;
  }
  const bool router = strcmp(argv[3], "router") == 0;
  const bool writer = strcmp(argv[3], "writer") == 0;
  char text[80];
  snprintf(text, sizeof text, "[\"tcp/%s:7402\"]", argv[2]);
  zc_config_insert_json5(z_loan_mut(config), "mode", router ? "\"router\"" : "\"client\"");
  zc_config_insert_json5(z_loan_mut(config), "connect/endpoints", "[]");
  zc_config_insert_json5(z_loan_mut(config), router ? "listen/endpoints" : "connect/endpoints", text);
  zc_config_insert_json5(z_loan_mut(config), "scouting/multicast/enabled", "false");
  zc_config_insert_json5(z_loan_mut(config), "transport/shared_memory/enabled", "false");
  counterpart = writer ? "/MS/" : "/MP/";
  wanted = (int)strtol(argv[4], NULL, 10);
  lacking = wanted + (writer ? 1 : 0);
  sem_init(&replied, 0, 0);
  zc_init_log_from_env_or("warn");

  dprintf(STDOUT_FILENO, "ready\n");
  FILE* file = getchar() == EOF ? fopen(argv[5], "re") : NULL;
  if (file == NULL || fgets(text, sizeof text, file) == NULL || fclose(file) != 0) {
    return 2;
  }
  start_ns = strtoll(text, NULL, 10) - (router ? 300000000 : 0);
  const struct timespec start = {start_ns / 1000000000, start_ns % 1000000000};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
  z_owned_session_t session;
  if (z_open(&session, z_move(config), NULL) != Z_OK) {
    return 1;
  }
  if (!router) {
    take_part(z_loan(session), writer);
  }
  return pause();
}
