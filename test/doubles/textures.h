// Texture objects over pitched memory, by the formulas of CUDA's programming guide: weights have 8 fractional bits.
#pragma once
#include <cmath>

#include "sharing.h"

// The double's blocks are aligned no further. Both vendors' headers give the other numbers.
const int TEXTURE_ALIGNMENT = 256;
enum { CLAMP = 1, SRGB = 0x10 };
enum { UINT8 = 0x1, UINT16 = 0x2, INT8 = 0x8, INT16 = 0x9, HALF = 0x10, FLOAT = 0x20 };

// The most that a texture may have, and what its pitch must be a multiple of.
struct TextureLimits {
  size_t width, height, pitch, pitchAlignment;
};

struct Texture : Object {
  Address start;
  int format, channels, size[2], flags;
  size_t pitch;
  bool isLinear;
  std::vector<char> cache;
  size_t cachedIn = 0;

  int channelBytes() const { return format == FLOAT ? 4 : format == UINT8 || format == INT8 ? 1 : 2; }
  size_t bytes() const { return pitch * (size[1] - 1) + size[0] * channels * channelBytes(); }

  int clamped(int axis, long index) const { return std::max(0L, std::min(index, size[axis] - 1L)); }

  float channelAt(const char *base, int x, int y, int channel) const {
    const char *at = base + y * pitch + (x * channels + channel) * channelBytes();
    if (format == FLOAT) return *(float *)at;
    if (format == HALF) return *(_Float16 *)at;
    if (format == INT8 || format == INT16) return std::max(-1.f, format == INT8 ? *(signed char *)at / 127.f : *(short *)at / 32767.f);
    float share = format == UINT8 ? *(unsigned char *)at / 255.f : *(unsigned short *)at / 65535.f;
    return !(flags & SRGB) || channel == 3 ? share : share <= 0.04045f ? share / 12.92f : std::pow((share + 0.055f) / 1.055f, 2.4f);
  }

  // The channels that the format lacks are garbage. Like a card's cache, it misses what the running dispatch stores.
  void sample(const float (&at)[2], float *out) {
    const char *real = resolve(start, bytes(), card);
    if (cachedIn != state.dispatches) cache.assign(real, real + bytes()), cachedIn = state.dispatches;
    const char *base = cache.data();
    long first[2];
    float share[2];
    for (int axis : {0, 1}) {
      float place = at[axis] - (isLinear ? 0.5f : 0);
      first[axis] = std::floor(place);
      share[axis] = isLinear ? std::round((place - first[axis]) * 256) / 256 : 0;
    }
    for (int channel = 0; channel < 4; channel++) {
      out[channel] = channel < channels ? 0 : 1e30;
      for (int corner = 0; corner < 4 && channel < channels; corner++) {
        int i = corner & 1, j = corner >> 1, x = clamped(0, first[0] + i), y = clamped(1, first[1] + j);
        float weight = (i ? share[0] : 1 - share[0]) * (j ? share[1] : 1 - share[1]);
        if (weight > 0) out[channel] += weight * channelAt(base, x, y, channel);
      }
    }
  }
};

// Called by a kernel's thread, which does not hold the lock.
inline void sampleTexture(unsigned long long handle, float x, float y, float *out) {
  bool isLive = false;
  try {
    Lock lock(state.mutex);
    auto found = state.objects.find(handle);
    auto *texture = found == state.objects.end() ? nullptr : dynamic_cast<Texture *>(found->second.get());
    if (texture) texture->sample({x, y}, out), isLive = true;
  } catch (const Failure &) {
  }
  if (!isLive) threads::runtime.fail(ILLEGAL_ADDRESS, "a texture that is destroyed, or whose memory is freed", 0);
}

// For an address that a kernel was not given as an argument.
inline unsigned long long loadWord(unsigned long long address) {
  try {
    Lock lock(state.mutex);
    auto found = state.memory.upper_bound(address);
    if (found != state.memory.begin()) return *(Address *)resolve(address, 8, (--found)->second.card);
  } catch (const Failure &) {
  }
  return threads::runtime.fail(ILLEGAL_ADDRESS, "a list of textures that is freed, or too short", 0), 0;
}

template <class Out, class Resource, class Sampler>
int createTexture(Out *out, const Resource &resource, const Sampler &sampler, bool isPitched, const TextureLimits &most) {
  const auto &image = resource.res.pitch2D;
  require(isPitched && !resource.flags && !(sampler.flags & ~SRGB), INVALID_VALUE, "a texture that it does not model");
  require((Address)image.devPtr % TEXTURE_ALIGNMENT == 0 && image.pitchInBytes % most.pitchAlignment == 0, INVALID_VALUE, "a misaligned texture");
  require(image.width && image.width <= most.width && image.height && image.height <= most.height && image.pitchInBytes <= most.pitch,
          INVALID_VALUE, "a texture beyond the card's limits");
  require(image.numChannels == 1 || image.numChannels == 2 || image.numChannels == 4, INVALID_VALUE, "a texture without 1, 2 or 4 channels");
  require(!(sampler.flags & SRGB) || (image.format == UINT8 && image.numChannels == 4), INVALID_VALUE, "sRGB that is not four bytes");
  require(!sampler.maxAnisotropy && !sampler.mipmapLevelBias && !sampler.minMipmapLevelClamp && !sampler.maxMipmapLevelClamp,
          INVALID_VALUE, "a setting for mipmaps, which ROCm 6 refuses");
  requireZero(sampler.reserved), requireZero(sampler.borderColor);
  auto texture = std::make_shared<Texture>();
  texture->start = (Address)image.devPtr, texture->format = image.format, texture->channels = image.numChannels;
  texture->size[0] = image.width, texture->size[1] = image.height, texture->pitch = image.pitchInBytes;
  texture->flags = sampler.flags, texture->isLinear = sampler.filterMode == 1;
  require(sampler.addressMode[0] == CLAMP && sampler.addressMode[1] == CLAMP, INVALID_VALUE,
          "a mode other than clamping, for coordinates that count texels");
  require(texture->pitch >= image.width * image.numChannels * texture->channelBytes(), INVALID_VALUE, "a pitch shorter than a row");
  resolve(texture->start, texture->bytes(), current);
  threads::runtime.sample = sampleTexture, threads::runtime.load = loadWord;
  return add(out, texture), 0;
}
