// A writer or a reader in a domain, from the file that the environment names. It prints its matches whenever
// they change, until standard input ends.
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>

static void on_writer(dds_entity_t own, const dds_publication_matched_status_t status, void* unused) {
  (void)own, (void)unused;
  printf("%u\n", status.current_count);
}

static void on_reader(dds_entity_t own, const dds_subscription_matched_status_t status, void* unused) {
  (void)own, (void)unused;
  printf("%u\n", status.current_count);
}

int main(int argc, char** argv) {
  static const uint32_t operations[] = {DDS_OP_ADR | DDS_OP_TYPE_4BY, 0, DDS_OP_RTS};
  static const dds_topic_descriptor_t type = {
      .m_size = 4, .m_align = 4, .m_typename = "Number", .m_nops = 2, .m_ops = operations, .m_meta = ""};
  if (argc != 3) {
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  const dds_entity_t participant =
      dds_create_participant((dds_domainid_t)strtoul(argv[2], NULL, 10), NULL, NULL);
  const dds_entity_t topic = dds_create_topic(participant, &type, "numbers", NULL, NULL);
  dds_listener_t* listener = dds_create_listener(NULL);
  dds_lset_publication_matched(listener, on_writer);
  dds_lset_subscription_matched(listener, on_reader);
  const bool made =
      (argv[1][0] == 'w' ? dds_create_writer : dds_create_reader)(participant, topic, NULL, listener) > 0;
  while (made && getchar() != EOF) {
  }
  _Exit(made ? 0 : 1);
}
