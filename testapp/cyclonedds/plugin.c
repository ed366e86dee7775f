#include "testapp/cyclonedds/plugin.h"

#include <dlfcn.h>
#include <stddef.h>

#include <dds/ddsrt/retcode.h>
#include <dds/security/dds_security_api.h>

static dds_security_authentication real;
static plugin_finalize real_finalize;

// There is a shared secret only once a handshake has succeeded.
static DDS_Security_SharedSecretHandle get_shared_secret(dds_security_authentication* plugin,
                                                         DDS_Security_HandshakeHandle handshake,
                                                         DDS_Security_SecurityException* exception) {
  const DDS_Security_SharedSecretHandle secret = real.get_shared_secret(plugin, handshake, exception);
  if (secret != DDS_SECURITY_HANDLE_NIL) {
    discobench_handshake_succeeded(handshake);
  }
  return secret;
}

static DDS_Security_ValidationResult_t counted(DDS_Security_ValidationResult_t result,
                                               DDS_Security_HandshakeHandle handshake) {
  if (result == DDS_SECURITY_VALIDATION_FAILED) {
    discobench_handshake_failed(handshake);
  }
  return result;
}

static DDS_Security_ValidationResult_t validate_local_identity(
    dds_security_authentication* plugin, DDS_Security_IdentityHandle* identity, DDS_Security_GUID_t* adjusted,
    DDS_Security_DomainId domain, const DDS_Security_Qos* qos, const DDS_Security_GUID_t* candidate,
    DDS_Security_SecurityException* exception) {
  const DDS_Security_ValidationResult_t result =
      real.validate_local_identity(plugin, identity, adjusted, domain, qos, candidate, exception);
  discobench_identity_made(*identity);
  return result;
}

static DDS_Security_ValidationResult_t begin_handshake_request(dds_security_authentication* plugin,
                                                               DDS_Security_HandshakeHandle* handshake,
                                                               DDS_Security_HandshakeMessageToken* out,
                                                               DDS_Security_IdentityHandle initiator,
                                                               DDS_Security_IdentityHandle replier,
                                                               const DDS_Security_OctetSeq* participant,
                                                               DDS_Security_SecurityException* exception) {
  const DDS_Security_ValidationResult_t result =
      real.begin_handshake_request(plugin, handshake, out, initiator, replier, participant, exception);
  discobench_handshake_begun(*handshake, initiator);
  return result;
}

static DDS_Security_ValidationResult_t begin_handshake_reply(
    dds_security_authentication* plugin, DDS_Security_HandshakeHandle* handshake,
    DDS_Security_HandshakeMessageToken* out, const DDS_Security_HandshakeMessageToken* in,
    DDS_Security_IdentityHandle initiator, DDS_Security_IdentityHandle replier,
    const DDS_Security_OctetSeq* participant, DDS_Security_SecurityException* exception) {
  const DDS_Security_ValidationResult_t result =
      real.begin_handshake_reply(plugin, handshake, out, in, initiator, replier, participant, exception);
  discobench_handshake_begun(*handshake, replier);
  return counted(result, *handshake);
}

static DDS_Security_ValidationResult_t process_handshake(dds_security_authentication* plugin,
                                                         DDS_Security_HandshakeMessageToken* out,
                                                         const DDS_Security_HandshakeMessageToken* in,
                                                         DDS_Security_HandshakeHandle handshake,
                                                         DDS_Security_SecurityException* exception) {
  return counted(real.process_handshake(plugin, out, in, handshake, exception), handshake);
}

int discobench_init_authentication(const char* argument, void** context, struct ddsi_domaingv* domain) {
  void* library = dlopen(discobench_authentication_library(), RTLD_NOW | RTLD_GLOBAL);
  if (library == NULL) {
    return DDS_RETCODE_ERROR;
  }
  plugin_init real_init = NULL;
  *(void**)&real_init = dlsym(library, "init_authentication");
  *(void**)&real_finalize = dlsym(library, "finalize_authentication");
  if (real_init == NULL || real_finalize == NULL || real_init(argument, context, domain) != 0) {
    return DDS_RETCODE_ERROR;
  }
  dds_security_authentication* plugin = *context;
  real = *plugin;
  plugin->validate_local_identity = validate_local_identity;
  plugin->begin_handshake_request = begin_handshake_request;
  plugin->get_shared_secret = get_shared_secret;
  plugin->begin_handshake_reply = begin_handshake_reply;
  plugin->process_handshake = process_handshake;
  return DDS_RETCODE_OK;
}

int discobench_finalize_authentication(void* context) {
  return real_finalize(context);
}
