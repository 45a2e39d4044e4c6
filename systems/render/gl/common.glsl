// Shared by every shader. Colours are amounts of light until `displayed`.

uniform mat4 world_to_eye, eye_to_clip;
uniform vec3 eye, sun, sunlight, skylight, bounce, zenith, horizon, nadir;
uniform vec2 picture_size;
uniform float time;
uniform sampler2D noise;  // tiles; red is billowy, and green has a finer grain

vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
vec3 unrotate(vec4 q, vec3 v) { return rotate(vec4(-q.xyz, q.w), v); }
vec4 compose(vec4 a, vec4 b) {
    return vec4(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}
float saturate(float x) { return clamp(x, 0.0, 1.0); }

// The sky without its clouds and stars: also the colour of fog and of reflections.
vec3 air(vec3 direction) {
    float low = 1.0 - abs(direction.y);
    low *= low;
    low *= low;
    return mix(direction.y > 0.0 ? zenith : nadir, horizon, low * (0.15 + 0.85 * low * low));
}

// Highlights roll off instead of clipping; gamma is 2.
vec3 displayed(vec3 light) {
    vec3 over = max(light - 0.75, 0.0);
    return sqrt(max(min(light, 0.75) + over / (1.0 + 4.0 * over), 0.0));
}
